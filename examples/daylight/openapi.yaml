openapi: 3.1.0
info:
  title: Acme
  version: "1"
servers:
  - url: http://127.0.0.1:9000
paths:
  /daylight:
    get:
      operationId: daylight
      summary: Hours of daylight in a city today
      x-example-requests:
        - How long is the day in Oslo?
      parameters:
        - name: city
          in: query
          required: true
          schema:
            type: string
          example: Oslo
      responses:
        "200":
          description: The hours, and a sentence that gives them
        "404":
          description: The city is not known
