package main

type routeCommands struct{}
