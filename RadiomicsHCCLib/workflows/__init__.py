"""What a user asks for. The Slicer module and the command line do all their work through here.

A module that a panel imports must load with Slicer's bundled packages alone, so it imports any other package where it
is used. `worker/needs.py` says which jobs need such packages.
"""
