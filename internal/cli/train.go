package cli

import "github.com/spf13/cobra"

func trainCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "train", Hidden: true}
}
