package dev.berth.kubernetes.internal.dra;

import dev.berth.kubernetes.internal.api.ClaimCalls;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import tools.jackson.databind.JsonNode;

/**
 * What a claim must say before a pod is bound.
 *
 * @param isNew whether the allocation is a plan's, and not one that the claim already has
 */
public record ClaimWrite(ObjectKey key, ClaimCalls claim, JsonNode allocation, boolean isNew) {}
