package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"gatewayd/internal/localenv"
)

// Kannel's client shares the cores with Kannel, so it speaks HTTP on bare keep-alive connections,
// without the goroutines that net/http's client and server spend on each request.

const httpClients = 64

func (k *kannel) prepare(ctx context.Context, t *tally) (func(context.Context) error, error) {
	k.statuses.tally.Store(t)
	var requests [][]byte
	for _, number := range t.numbers() {
		query := url.Values{
			"username": {"bench"}, "password": {"bench"}, "from": {sender}, "to": {"+" + number}, "text": {text},
			"dlr-mask": {"3"}, "dlr-url": {"http://" + k.statuses.Addr().String() + "/%d/" + number},
		}
		requests = append(requests, get(k.sendsms, "/cgi-bin/sendsms?"+query.Encode()))
	}
	clients, err := connect(ctx, k.sendsms)
	return func(ctx context.Context) error {
		workers, ctx := errgroup.WithContext(ctx)
		next := shareOut(requests)
		for _, c := range clients {
			workers.Go(func() error { return c.sendAll(ctx, next) })
		}
		workers.Go(func() error {
			select {
			case <-t.complete:
			case <-ctx.Done():
			}
			return nil
		})
		return workers.Wait()
	}, err
}

// shareOut returns a channel from which workers take the items in order.
func shareOut[T any](items []T) <-chan T {
	next := make(chan T, len(items))
	for _, item := range items {
		next <- item
	}
	close(next)
	return next
}

type httpClient struct {
	net.Conn
	in *bufio.Reader
}

// connect opens the clients one by one, each with a request for no page. Kannel's listen queue
// holds ten, and a connection that overflows it loses a second.
func connect(ctx context.Context, address string) ([]httpClient, error) {
	var clients []httpClient
	for range httpClients {
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
		if err != nil {
			return nil, err
		}
		c := httpClient{conn, bufio.NewReader(conn)}
		if err := c.call(get(address, "/"), http.StatusNotFound); err != nil {
			return nil, err
		}
		clients = append(clients, c)
	}
	return clients, nil
}

func get(address, path string) []byte {
	return fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", path, address)
}

func (c httpClient) sendAll(ctx context.Context, requests <-chan []byte) error {
	defer c.Close()
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	for request := range requests {
		if err := c.call(request, http.StatusAccepted); err != nil {
			return err
		}
	}
	return nil
}

func (c httpClient) call(request []byte, wantStatus int) error {
	if _, err := c.Write(request); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return err
	}
	if response.StatusCode != wantStatus {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	return response.Body.Close() // reads past the body
}

// statusServer is the dlr-url. Its paths are /TYPE/NUMBER, and type 1 is delivered.
type statusServer struct {
	net.Listener
	tally atomic.Pointer[tally]
}

func listenForStatuses() (*statusServer, error) {
	listener, err := net.Listen("tcp", localenv.Address(0))
	return &statusServer{Listener: listener}, err
}

func (s *statusServer) run(ctx context.Context) error {
	context.AfterFunc(ctx, func() { _ = s.Close() })
	for {
		conn, err := s.Accept()
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		go s.serve(conn)
	}
}

func (s *statusServer) serve(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	for {
		request, err := http.ReadRequest(in)
		if err != nil {
			return
		}
		if number, ok := strings.CutPrefix(request.URL.Path, "/1/"); ok {
			s.tally.Load().delivered(number)
		}
		if _, err := io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"); err != nil {
			return
		}
	}
}
