"""What keeps passes coming: file events, sweeps, timers, and systemd."""
