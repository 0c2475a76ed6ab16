"""Raw ultrasound (RF): its maps, features and models."""
