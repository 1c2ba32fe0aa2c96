package main

type financeCommands struct{}
