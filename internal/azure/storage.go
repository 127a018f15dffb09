package azure

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"tiercast/internal/store"
)

// containerName is the container that a deployment keeps everything in.
const containerName = "tiercast"

// The one account that every Azurite has, with the key that its manual gives.
const (
	emulatorAccount = "devstoreaccount1"
	emulatorKey     = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
)

var accountPattern = regexp.MustCompile(`^[a-z0-9]{3,24}$`)

// Store opens a folder, a storage account by its name, or a container by its URL. A bare name means
// a folder if there is one. In Azurite, which no deployment prepares, it creates the container.
func (c *Connection) Store(ctx context.Context, location string) (store.Store, error) {
	if !strings.Contains(location, "://") {
		if _, err := os.Stat(location); err == nil || !accountPattern.MatchString(location) {
			return store.Folder(location), nil
		}
		location = "https://" + location + ".blob.core.windows.net"
	}
	address, err := c.storageAddress(location, "blob", containerName)
	if err != nil {
		return nil, err
	}
	opened, err := c.openContainer(ctx, address)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// storageAddress is the URL of a container or queue. Its query, if any, is a shared access signature.
type storageAddress struct {
	*url.URL
	emulated bool
}

// name returns the address without its signature.
func (a storageAddress) name() string { return a.Host + a.Path }

// storageAddress checks a URL, and completes one that names only the account.
func (c *Connection) storageAddress(location, service, defaultName string) (storageAddress, error) {
	example := fmt.Sprintf("https://ACCOUNT.%s.core.windows.net/NAME", service)
	u, err := url.Parse(strings.TrimSpace(location))
	if err != nil { // whose text would show the signature
		return storageAddress{}, errors.New("the storage URL cannot be read: write it like " + example)
	}
	a := storageAddress{u, loopback(u)}
	account := ""
	if a.emulated {
		account = "/" + emulatorAccount
	}
	name, inAccount := strings.CutPrefix(u.Path, account)
	if name = strings.Trim(name, "/"); name == "" {
		name = defaultName
	}
	azureHost := u.Scheme == "https" && (strings.HasSuffix(u.Hostname(), "."+service+".core.windows.net") || strings.HasSuffix(u.Hostname(), "."+service+".storage.azure.net"))
	switch {
	case !a.emulated && !azureHost, !inAccount, name == "", strings.Contains(name, "/"):
		return a, fmt.Errorf("%s is not a %s storage URL: write it like %s, or http://127.0.0.1:PORT/%s/NAME for Azurite", a.name(), service, example, emulatorAccount)
	case !a.emulated && c.sandbox != "":
		return a, fmt.Errorf("%s is in Azure, but the sandbox is in use: name a folder or Azurite, or unset TIERCAST_SANDBOX", a.name())
	}
	u.Path, u.RawPath = account+"/"+name, ""
	return a, nil
}
