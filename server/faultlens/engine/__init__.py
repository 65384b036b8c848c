"""The one orchestration behind every front end."""
