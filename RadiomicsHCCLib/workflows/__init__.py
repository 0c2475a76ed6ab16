"""What a user asks for. The Slicer module and the command line do all their work through here.

Every module imports with Slicer's bundled packages alone. Those that need more import it where it is used, and run in
the worker process under Slicer.
"""
