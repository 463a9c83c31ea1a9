package dev.berth.gang.model;

/**
 * Rules for a shared cluster, which decide whose turn it is and who may evict whom. The queue
 * module's {@code Queues} are such rules; this is not for users to implement.
 */
public interface Sharing {}
