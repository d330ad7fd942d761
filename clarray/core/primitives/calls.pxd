# It is compiled as it stands.
