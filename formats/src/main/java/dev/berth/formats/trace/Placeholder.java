package dev.berth.formats.trace;

final class Placeholder {}
