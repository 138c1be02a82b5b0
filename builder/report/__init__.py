"""Results in words, as JSON, as Markdown and as a page.

Every report gives the verdict first, then the smallest change that works, and then the evidence.
"""
