// Package replay runs the scaler's decisions over a recorded demand, in closed loop, and scores them.
package replay
