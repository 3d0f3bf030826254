"""Making models. The only package that imports PyTorch or scikit-learn."""
