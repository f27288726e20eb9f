"""The Kalman filter, association, and when to run the finder."""
