package cli

import "github.com/spf13/cobra"

func sizeCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "size", Hidden: true}
}
