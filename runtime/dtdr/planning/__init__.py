"""From a request to calls: the prompt, the Planner and the Agent's loop."""
