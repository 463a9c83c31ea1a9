package dev.berth.kubernetes.internal.sync;

import java.time.Duration;
import java.time.InstantSource;
import java.util.Set;

/**
 * What an extender is built with.
 *
 * @param schedulerNames empty serves every pod
 */
public record Settings(
    Set<String> schedulerNames,
    boolean stateless,
    Duration planTimeout,
    Duration gangTimeout,
    InstantSource clock) {}
