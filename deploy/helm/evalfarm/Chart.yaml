apiVersion: v2
name: evalfarm
description: An evalfarm fleet, with a scheduler, Redis, and workers that each have a Docker engine
type: application
version: 0.1.0
appVersion: 0.1.0
