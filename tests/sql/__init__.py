"""The sqllogictest suite. README.md describes the format."""
