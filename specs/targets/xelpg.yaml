# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: Xe-LPG (Meteor Lake), which is Xe-HPG without the systolic array.
extends: xe
cpu: 12p71
