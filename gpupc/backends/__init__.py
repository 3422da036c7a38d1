"""The searches, per device. They answer questions about conditioning sets and never orient."""
