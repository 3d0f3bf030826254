"""Reading photos and video, and drawing on them."""
