apiVersion: v2
name: druid-operator
version: 1.0.0
