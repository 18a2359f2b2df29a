/* Every limit on outside input. docs/connecting.md states them for users. */
#pragma once

#include <stddef.h>

#define MIB ((size_t)1024 * 1024)

#define MAX_INPUT_BYTES (128 * MIB)         /* one manifest file, or a program's output */
#define MAX_CONFIG_BYTES (32 * MIB)         /* a kubeconfig, or a file that it names */
#define MAX_REPLY_BYTES (256 * MIB)         /* one reply or watch event, after decompression */
#define MAX_CREDENTIAL_BYTES (1 * MIB)      /* what an exec plugin or an OIDC issuer returns */
#define MAX_RELEASE_BYTES (64 * MIB)        /* one Helm release, after decompression */
#define MAX_BACKUP_BYTES (512 * MIB)        /* one backup file */
#define MAX_NESTING 200                     /* levels of JSON or YAML */
#define MAX_ALIAS_BYTES (32 * MIB)          /* what YAML aliases may add to one input */
#define MAX_VALUES ((size_t)5000 * 1000)    /* keys and values in one file or reply */
#define MAX_BACKUP_VALUES (10 * MAX_VALUES) /* the same in one backup file */
