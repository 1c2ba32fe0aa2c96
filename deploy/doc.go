// Package deploy holds the files for running gatewayd beside other software, and their tests.
package deploy
