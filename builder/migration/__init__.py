"""The search for a patch with which a script trains on a newer TensorFlow. It runs nothing itself: it asks a Lab."""
