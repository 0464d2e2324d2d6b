/* A perfgate adapter in C. It says what it observed, and never whether that is right. */
#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "primes.h"

#define GET cJSON_GetObjectItemCaseSensitive
#define ENVELOPE \
    "\"formatVersion\":1,\"implementation\":{\"id\":\"primes-c\",\"version\":\"1\"},\"capabilities\":[\"stream\"]"

static const char DESCRIPTION[] =
    "{" ENVELOPE ",\"performanceProfiles\":[\"portable\"],\"metrics\":["
    "{\"id\":\"run.elapsed\",\"unit\":\"ns/iteration\",\"primary\":true,\"pairedOnly\":[\"portable\"]},"
    "{\"id\":\"run.divisions\",\"unit\":\"count/iteration\",\"exact\":true}]}";
static const char BAD_INPUT[] = "{\"status\":\"error\",\"detail\":\"The input must be {below: INTEGER}.\"}";
static const char NEGATIVE[] =
    "{\"status\":\"rejected\",\"diagnostics\":[{\"phase\":\"runtime\",\"code\":\"negative-limit\"}]}";

static long long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Adds `measurement` to the observation. The last timed result shows that the timed code did the work. */
static int measure(int below, const cJSON *asked, cJSON *observation) {
    int value = 0, iterations = GET(asked, "iterations")->valueint;
    for (int i = GET(asked, "warmupIterations")->valueint; i > 0; i--) count_primes(below);
    divisions = 0;
    long long start = nanoseconds();
    for (int i = 0; i < iterations; i++) value = count_primes(below);
    double elapsed = nanoseconds() - start;

    cJSON *measurement = cJSON_AddObjectToObject(observation, "measurement");
    cJSON *metrics = cJSON_Duplicate(GET(asked, "metrics"), 1), *metric;
    cJSON_AddStringToObject(measurement, "profile", GET(asked, "profile")->valuestring);
    cJSON_AddItemToObject(measurement, "metrics", metrics);
    cJSON_ArrayForEach(metric, metrics) {
        const char *id = GET(metric, "id")->valuestring;
        if (!strcmp(id, "run.elapsed")) cJSON_AddNumberToObject(metric, "value", elapsed / iterations);
        if (!strcmp(id, "run.divisions")) cJSON_AddNumberToObject(metric, "value", (double)divisions / iterations);
    }
    return value;
}

static cJSON *observe(const cJSON *one) {
    const cJSON *below = GET(GET(one, "input"), "below"), *asked = GET(one, "measurement");
    if (!cJSON_IsNumber(below) || below->valuedouble != below->valueint) return cJSON_Parse(BAD_INPUT);
    cJSON *observation = cJSON_Parse("{\"status\":\"ok\"}");
    int value = asked ? measure(below->valueint, asked, observation) : count_primes(below->valueint);
    if (value < 0) {
        cJSON_Delete(observation);
        return cJSON_Parse(NEGATIVE);
    }
    cJSON_AddNumberToObject(observation, "value", value);
    return observation;
}

int main(int argc, char **argv) {
    if (!strcmp(argv[argc - 1], "--describe")) return puts(DESCRIPTION) == EOF;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        cJSON *request = cJSON_Parse(line), *reply = cJSON_Parse("{" ENVELOPE "}"), *one;
        if (!request) {
            fputs("The request is not JSON.\n", stderr);
            return 1;
        }
        cJSON_AddStringToObject(reply, "requestDigest", GET(request, "requestDigest")->valuestring);
        cJSON *observations = cJSON_AddObjectToObject(reply, "observations");
        cJSON_ArrayForEach(one, GET(request, "cases")) {
            cJSON_AddItemToObject(observations, GET(one, "id")->valuestring, observe(one));
        }
        char *text = cJSON_PrintUnformatted(reply);
        puts(text);
        fflush(stdout);
        free(text);
        cJSON_Delete(reply);
        cJSON_Delete(request);
    }
    free(line);
    return 0;
}
