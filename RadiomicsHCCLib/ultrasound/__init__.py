"""Raw ultrasound (RF): reading it, its picture, and the three parameter maps of Dong et al. 2019."""
