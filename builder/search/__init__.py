"""The search. Pure: it reaches the world through a Lab alone, so that replaying a trial log resumes it."""
