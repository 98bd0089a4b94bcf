"""`termsieve evaluate`: would filtering help on this corpus?"""
