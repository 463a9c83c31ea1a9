# Berth reloads this file when it changes. Without `scores` it uses the default profile.
version: 1
