package policy

import (
	"net/netip"
	"strings"
	"testing"
)

func TestClassify(t *testing.T) {
	for want, addresses := range map[Reach]string{
		Public:  "93.184.215.14 ::ffff:93.184.215.14 2606:2800:21f::1 100.63.255.255 172.32.0.1",
		Private: "127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.0.1 100.64.0.1 ::1 fd12::1 ::ffff:10.0.0.1",
		Nowhere: `0.0.0.0 0.1.2.3 169.254.169.254 ::ffff:169.254.169.254 100.100.100.200 168.63.129.16 fd00:ec2::254 192.0.0.192 192.0.2.1 198.18.0.1
			224.0.0.1 240.0.0.1 255.255.255.255 :: ::10.0.0.1 fe80::1 fd12::1%eth0 ff02::1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := Classify(netip.MustParseAddr(address)); got != want {
				t.Errorf("%s needs reach %d, want %d", address, got, want)
			}
		}
	}
}
