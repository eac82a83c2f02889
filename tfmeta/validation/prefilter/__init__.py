"""Cheap tests that clear most values before any rule looks at them. They can clear a row, but never blame one."""
