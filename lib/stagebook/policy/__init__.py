"""Learning what to do from logged decisions: the effects of actions, and whom to give which."""
