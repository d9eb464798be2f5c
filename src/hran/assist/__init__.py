"""What an agent's desk asks of a model: conversations, and an order of approved replies."""
