"""What every layer needs: errors, safe writes, seeds and figures."""
