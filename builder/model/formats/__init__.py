"""The files that users keep. docs/formats.md describes them, and tests/released/ holds real ones of each release.

Each module spells out its file's fields in classes of its own, and copies them to and from envbuild's values one by
one. Renaming a field of a value therefore cannot change a file.
"""
