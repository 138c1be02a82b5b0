"""What a trial or a build may see and change. plan.py decides that, and the other modules carry its plan out."""
