"""The paper's experiments: their plan, the runner, tables and claims."""
