"""The HCC Reader's panels."""
