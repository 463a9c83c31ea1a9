package dev.berth.simulator.pack;

final class Placeholder {}
