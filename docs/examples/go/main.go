// This example sends a message with signed requests and waits for its final status. It needs
// GATEWAYD_URL, and GATEWAYD_KEY_ID and GATEWAYD_SECRET from `gatewayd account key add NAME --signing`.
package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"time"
)

type status struct {
	ID, State, Charged string
	Final              bool
	Reason, Detail     string // of a failed message, or of a problem
}

var client = http.Client{Timeout: time.Minute}

func main() {
	s, err := call(http.MethodPost, "/v1/messages",
		[]byte(`{"request_id": "go-1001", "class": "otp", "to": "+6281234567891", "from": "Shop", "text": "Your code is 481516."}`))
	for err == nil && !s.Final {
		time.Sleep(250 * time.Millisecond)
		s, err = call(http.MethodGet, "/v1/messages/"+s.ID, nil)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.ID, s.State, "charged", s.Charged)
}

// call repeats a request when told to. The request_id makes that safe.
func call(method, path string, body []byte) (s status, err error) {
	for {
		request, err := signed(method, path, body)
		if err != nil {
			return s, err
		}
		response, err := client.Do(request)
		if err != nil {
			return s, err
		}
		s = status{}
		err = json.NewDecoder(response.Body).Decode(&s)
		response.Body.Close()
		if seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")); seconds > 0 {
			time.Sleep(time.Duration(seconds) * time.Second)
			continue
		}
		if response.StatusCode >= http.StatusBadRequest {
			err = fmt.Errorf("%s: %s: %s", response.Status, s.Reason, s.Detail)
		}
		return s, err
	}
}

func signed(method, path string, body []byte) (*http.Request, error) {
	request, err := http.NewRequest(method, os.Getenv("GATEWAYD_URL")+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	now := time.Now().Unix()
	mac := hmac.New(sha256.New, []byte(os.Getenv("GATEWAYD_SECRET")))
	fmt.Fprintf(mac, "%s\n%s\n%d\n%s", method, path, now, body)
	request.Header.Set("Authorization", fmt.Sprintf("HMAC-SHA256 %s:%d:%x", os.Getenv("GATEWAYD_KEY_ID"), now, mac.Sum(nil)))
	request.Header.Set("Content-Type", "application/json")
	return request, nil
}
