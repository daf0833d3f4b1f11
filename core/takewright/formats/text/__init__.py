"""Marker tables saved as text: TRC, and the exports of Motive, Vicon and Qualisys."""
