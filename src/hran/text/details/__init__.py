"""Finds the details in a conversation, and decides which are the business's own."""

from hran.text.details.details import Details
from hran.text.details.marks import KINDS, Sighting, Span
from hran.text.details.people import Chat
from hran.text.details.scene import Scene

__all__ = ["KINDS", "Chat", "Details", "Scene", "Sighting", "Span"]
