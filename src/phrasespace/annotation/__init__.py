"""Making a rated set: choosing its items, collecting answers, and turning them into scores."""
