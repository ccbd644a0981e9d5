"""Where pull requests live: GitHub, or a plain git remote. Nothing outside this folder asks which."""
