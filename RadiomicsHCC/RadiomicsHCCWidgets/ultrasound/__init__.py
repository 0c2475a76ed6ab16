"""The panels of the HCC Ultrasound module."""
