// Command zip packs a folder, keeping each file's mode, so that make package needs no zip program.
package main

import (
	"archive/zip"
	"errors"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: zip FOLDER ARCHIVE")
	}
	file, err := os.Create(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	archive := zip.NewWriter(file)
	if err := errors.Join(archive.AddFS(os.DirFS(os.Args[1])), archive.Close(), file.Close()); err != nil {
		log.Fatal(err)
	}
}
