package main

type carrierCmd struct {
}
