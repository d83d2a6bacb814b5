//go:build unix

package main

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/grotto-run/grotto/internal/testenv"
)

// accept serves each connection to a new listener, until the test ends.
func accept(t *testing.T, network, address string, serve func(net.Conn)) string {
	listener, err := net.Listen(network, address)
	testenv.OK(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return listener.Addr().String()
}

// uploadPack answers every command of an ssh connection with a repository.
func uploadPack(conn net.Conn, config *ssh.ServerConfig, repository string) {
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		channel, commands, err := offered.Accept()
		if err != nil || (<-commands).Reply(true, nil) != nil {
			return
		}
		git := exec.Command("git", "upload-pack", repository)
		git.Stdin, git.Stdout = channel, channel
		_ = git.Run() // The client reports what it did not get.
		_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
		channel.Close()
	}
}

// TestAddOverSSH installs from a server with two kinds of key, of which known_hosts lists one.
func TestAddOverSSH(t *testing.T) {
	u := newGitUser(t)
	u.commit("ran")
	signer := func(key any, err error) ssh.Signer {
		testenv.OK(t, err)
		signer, err := ssh.NewSignerFromKey(key)
		testenv.OK(t, err)
		return signer
	}
	key := func() ed25519.PrivateKey {
		_, private, _ := ed25519.GenerateKey(nil) // The system's randomness cannot fail.
		return private
	}
	listed, impostor, keys := signer(key(), nil), signer(key(), nil), agent.NewKeyring()
	testenv.OK(t, keys.Add(agent.AddedKey{PrivateKey: key()}))
	config := &ssh.ServerConfig{
		PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) { return nil, nil },
	}
	config.AddHostKey(listed)
	config.AddHostKey(signer(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)))
	repository := filepath.Join(u.dir, "repo")
	address := accept(t, "tcp", "127.0.0.1:0", func(conn net.Conn) { uploadPack(conn, config, repository) })

	// A socket's path must be shorter than a test's own folder may be.
	dir, err := os.MkdirTemp("", "agent")
	testenv.OK(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket := accept(t, "unix", dir+"/socket", func(conn net.Conn) { _ = agent.ServeAgent(keys, conn) })
	u.env = append(u.env, "SSH_AUTH_SOCK="+socket)

	add := []string{"plugin", "add", "ssh://git@" + address + "/repo", "--yes"}
	u.write(".ssh/known_hosts", knownhosts.Line([]string{address}, impostor.PublicKey()))
	testenv.Holds(t, u.refusal(add...), "key mismatch", "hint: ssh needs")
	u.write(".ssh/known_hosts", knownhosts.Line([]string{address}, listed.PublicKey()))
	u.run("grotto", add...)
	testenv.Equal(t, u.word(), "ran")
}
